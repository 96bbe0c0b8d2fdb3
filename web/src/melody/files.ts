// The ways in which a file reaches the page.
import exampleAddress from "../../../examples/song.flac?url";
import { onClick } from "../shared/dom.ts";
import { onDrop, onPick } from "../shared/files.ts";

export function listenForFiles(open: (file: File | Promise<File>) => void): void {
  onPick("choose", "file", ([file]) => open(file));
  onDrop(([file]) => open(file));
  onClick("example", () => open(fetchExample()));
}

async function fetchExample(): Promise<File> {
  const response = await fetch(exampleAddress).catch(() => undefined);
  if (!response?.ok) throw new Error("The example could not be fetched. Check the connection, or open a file.");
  return new File([await response.blob()], "Example song.flac");
}
