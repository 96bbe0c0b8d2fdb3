import { crc32 } from "node:zlib";

type Header = Record<string, { data_offsets?: [number, number]; crc32?: string }>;

/** A model file that is valid, and has one of its vectors of 32-bit floats negated. */
export function withTensorNegated(original: Buffer, name: string): Buffer {
  const file = Buffer.from(original);
  const start = 8 + file.readUInt32LE(0);
  const { __metadata__: notes, ...tensors } = JSON.parse(file.toString("utf8", 8, start)) as Header;
  const data = (name: string) => file.subarray(...(tensors[name].data_offsets ?? []).map((offset) => start + offset));
  const negated = data(name);
  for (let at = 3; at < negated.length; at += 4) negated[at] ^= 0x80;
  const checksum = crc32(Buffer.concat(Object.keys(tensors).sort().map(data)));
  file.write(checksum.toString(16).padStart(8, "0"), file.indexOf(notes.crc32 ?? ""));
  return file;
}
