// The API's values, as people would say them.

const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "long", year: "numeric" });

export function label(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString()} ${count === 1 ? noun : plural}`;
}

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (part) => String(part).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(rest)}` : `${minutes}:${padded(rest)}`;
}

export function timeLeft(seconds) {
  const [count, unit] =
    seconds < 90 ? [Math.max(1, Math.round(seconds)), "second"] : [Math.round(seconds / 60), "minute"];
  return `about ${counted(count, unit)} left`;
}

/** A day on the calendar, whatever the time zone: only the date of `iso` is read. */
export function day(iso) {
  return DAY.format(new Date(`${iso.slice(0, 10)}T12:00`));
}

export function dateOf(story) {
  return story.captured_at ? day(story.captured_at) : `Added ${DAY.format(new Date(story.created_at))}`;
}

export function titleOf(story) {
  return story.title ?? (story.kind === "video" ? story.files[0].name : lengthOf(story));
}

export function lengthOf(story) {
  if (story.kind === "photos") return counted(story.files.length, "photo");
  return story.duration_s === null ? "Video" : clock(story.duration_s);
}

/** Where a sentence or a search hit is in its story. */
export function placeOf({ photo_index }, seconds) {
  return photo_index === null ? clock(seconds) : `Photo ${photo_index + 1}`;
}
