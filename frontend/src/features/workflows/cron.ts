/** Converts between a cron expression and the schedule fields of the form. */

export const FREQUENCIES = {
  never: "Only when started by hand",
  daily: "Every day",
  weekly: "Every week",
  monthly: "Every month",
  custom: "By a cron expression",
};

export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

export type Schedule = {
  every: keyof typeof FREQUENCIES;
  time: string;
  weekday: string;
  day: string;
  expression: string;
};

// Days after the 28th are not in every month, so they count as custom.
const SIMPLE = /^([0-5]?\d) ([01]?\d|2[0-3]) (?:\* \* ([0-6*])|([1-9]|1\d|2[0-8]) \* \*)$/;

export function parseCron(expression: string): Schedule {
  const usual = { time: "02:00", weekday: "1", day: "1", expression };
  const [, minute, hour, weekday, day] = expression.match(SIMPLE) ?? [];
  if (!minute || !hour) return { ...usual, every: expression.trim() ? "custom" : "never" };
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day) return { ...usual, time, day, every: "monthly" };
  if (weekday && weekday !== "*") return { ...usual, time, weekday, every: "weekly" };
  return { ...usual, time, every: "daily" };
}

export function toCron({ every, time, weekday, day, expression }: Schedule) {
  const [hour = 0, minute = 0] = time.split(":").map(Number);
  return {
    never: "",
    daily: `${minute} ${hour} * * *`,
    weekly: `${minute} ${hour} * * ${weekday}`,
    monthly: `${minute} ${hour} ${day} * *`,
    custom: expression,
  }[every];
}
