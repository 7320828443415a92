// Holds the chosen files and sends them with each step of an upload, since the desk keeps none.
// Without this, the form asks for them again.

const root = document.documentElement;
const form = () => document.getElementById("upload");
let held = [];
let busy = false;

function tell(text, isTrouble) {
  const bar = document.getElementById("progress");
  bar.hidden = !text;
  bar.textContent = text;
  bar.classList.toggle("bad", Boolean(isTrouble));
  bar.scrollIntoView({ block: "nearest" });
}

function setBusy(now) {
  busy = now;
  form().ariaBusy = now;
}

// show puts the desk's answer in the place of the page's content. It is false for a page that is not the desk's.
function show(markup) {
  const fresh = new DOMParser().parseFromString(markup, "text/html");
  const main = document.querySelector("main");
  if (!fresh.querySelector("main > .bars")) return false;
  const isKept = (part) => part.matches(".bars, link, script");
  for (const part of [...main.children]) if (!isKept(part)) part.remove();
  main.append(...[...fresh.querySelector("main").children].filter((part) => !isKept(part)));
  document.getElementById("said")?.remove();
  document.title = fresh.title;
  scrollTo(0, 0);
  document.getElementById("step")?.focus({ preventScroll: true });
  return true;
}

async function send(data) {
  const confirms = data.has("confirm");
  data.delete("file");
  for (const file of held) data.append("file", file);
  setBusy(true);
  tell(confirms ? "Checking once more, and adding…" : "Sending, reading and building. Nothing changes yet…");
  let trouble = "The desk gave no answer, or the file has changed since you chose it.";
  try {
    const response = await fetch(form().action, { method: "POST", body: data, redirect: "manual" });
    if (response.type === "opaqueredirect") return location.assign("/inlets");
    if (response.status === 401) trouble = "Your pass has ended. Ask the desk’s owner for a new link.";
    if (response.status === 413) trouble = "A server on the way to the desk refuses an upload of this size.";
    if (show(await response.text())) return void (busy = false);
  } catch {
    // The message below covers it.
  }
  setBusy(false);
  root.classList.remove("held");
  tell(`${trouble} ${confirms ? "It is safe to confirm again: a file is added only once." : "Try again."}`, true);
}

// choose starts anew with other files. Answers are about files by name, so those that still fit go along.
function choose(files) {
  if (busy || !form() || !files.length) return;
  const most = Number(form().dataset.most);
  if (files.reduce((sum, file) => sum + file.size, 0) > most) {
    return tell(`An upload holds at most ${most / 2 ** 20} MiB. Send fewer files at once, or a large one as a .zip.`, true);
  }
  held = files;
  root.classList.add("held");
  send(new FormData(form()));
}

// unanswered is the first control that a question still needs.
function unanswered() {
  const open = [...form().querySelectorAll("fieldset[data-needed]")].find((set) => !set.querySelector(".choice :checked"));
  const blanks = form().querySelectorAll(".option:has(.choice :checked) input[data-needed]");
  return open?.querySelector("input") ?? [...blanks].find((field) => !field.value.trim());
}

document.addEventListener("submit", (event) => {
  if (event.target !== form() || !held.length) return;
  event.preventDefault();
  const wanting = event.submitter?.name !== "undo" && unanswered();
  if (wanting) {
    wanting.setCustomValidity("This needs an answer.");
    wanting.reportValidity();
  } else if (!busy) {
    send(new FormData(form(), event.submitter));
  }
});

document.addEventListener("input", () => {
  for (const control of form()?.elements ?? []) control.setCustomValidity("");
});

document.addEventListener("change", (event) => {
  if (event.target.id !== "files") return;
  const files = [...event.target.files];
  event.target.value = ""; // so that the same file, once it is corrected, counts as a change
  choose(files);
});

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  root.classList.add("dropping");
});

document.addEventListener("dragleave", (event) => event.relatedTarget || root.classList.remove("dropping"));

document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  root.classList.remove("dropping");
  if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    return tell("That is a folder. Open it, and drop the files that are in it.", true);
  }
  choose([...event.dataTransfer.files]);
});
