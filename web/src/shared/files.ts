// The ways in which files reach a page.
import { find, onClick } from "./dom.ts";

/** Lets a button open a hidden file input. */
export function onPick(buttonId: string, inputId: string, open: (files: File[]) => void): void {
  const picker = find(inputId, HTMLInputElement);
  onClick(buttonId, () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files?.length) open([...picker.files]);
    // Or choosing the same file again would be no change.
    picker.value = "";
  });
}

/** While files hover, the page shows the `data-drop` text of its main element. */
export function onDrop(open: (files: File[]) => void): void {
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
    if (event.dataTransfer?.files.length) open([...event.dataTransfer.files]);
  });
}
