// Says what just happened.

const TOAST_MS = 5000;

let timer;

/** For everyone to see, for a while. */
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}

/** For a screen reader, where the eye can see it anyway. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}
