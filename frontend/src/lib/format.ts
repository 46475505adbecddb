/** Formats numbers, dates, sizes and durations for the reader's locale. */

const numbers = new Intl.NumberFormat();
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

export const count = (value = 0) => numbers.format(value);
export const plural = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const dateTime = (value: string) => moments.format(new Date(value));
export const date = (value: string) => days.format(new Date(value));

export function bytes(size = 0) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${count(Number((size / 1000 ** power).toPrecision(3)))} ${UNITS[power]}`;
}

export function duration(seconds: number) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (value: number, unit: string) => (value ? ` ${value} ${unit}` : "");
  if (hours) return `${count(hours)} h${rest(minutes, "min")}`;
  return minutes ? `${minutes} min${rest(whole % 60, "s")}` : `${whole} s`;
}
