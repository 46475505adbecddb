import { ApiError, fieldErrors, sentence } from "@/api/errors";

const PATHS: Record<string, string> = {
  no_seeds: "seedText",
  invalid_seed_file: "seedText",
  invalid_schedule: "schedule",
  invalid_timezone: "scheduleTimezone",
  invalid_lang: "config.lang",
  invalid_link_selector: "config.selectLinks",
};

// The server's messages name fields as a script knows them.
const PLAINER: [RegExp, string][] = [
  [/^config\.\S*(in|ex)clude is not a valid regex:/, "A pattern to $1clude is not valid:"],
  [/^config\.allowActions is not a valid regex:/, "A pattern to allow is not valid:"],
  [/^config\.lang must be.*/, "Use a language code such as da or pt-BR."],
  [/^config\.\S+: each/, "Each"],
  [/^config\.\S+: a/, "A"],
  [/^schedule /, "The schedule "],
  [/^scheduleTimezone /, "The time zone "],
  [/`/g, ""],
];

/** Why settings were refused, and the form's field that it is about, if that is known. */
export function complaint(error: unknown): { path?: string; text: string } {
  const [[path, text] = []] = Object.entries(fieldErrors(error));
  if (text) return { path, text };
  const message = sentence(error);
  return {
    path:
      PATHS[error instanceof ApiError ? error.code : ""] ??
      message.match(/^config\.(include|exclude|allowActions)/)?.[0],
    text: PLAINER.reduce((it, [from, to]) => it.replace(from, to), message),
  };
}
