// The ways in which a file reaches the page.
import exampleAddress from "../../../examples/song.flac?url";
import { find, onClick } from "../shared/dom.ts";

export function listenForFiles(open: (file: File | Promise<File>) => void): void {
  const picker = find("file", HTMLInputElement);
  onClick("choose", () => picker.click());
  picker.addEventListener("change", () => {
    const file = picker.files?.item(0);
    if (file) open(file);
    // Or choosing the same file again would be no change.
    picker.value = "";
  });
  onClick("example", () => open(fetchExample()));

  const { classList } = document.body;
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dropping");
  });
  document.addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) classList.remove("dropping");
  });
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    classList.remove("dropping");
    const file = event.dataTransfer?.files.item(0);
    if (file) open(file);
  });
}

async function fetchExample(): Promise<File> {
  const response = await fetch(exampleAddress).catch(() => undefined);
  if (!response?.ok) throw new Error("The example could not be fetched. Check the connection, or open a file.");
  return new File([await response.blob()], "Example song.flac");
}
