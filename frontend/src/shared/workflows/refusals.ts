/** Rewords the server's refusal of a workflow for the person at the form. */

import { ApiError, errorMessage, fieldErrors } from "@/api/errors";

const FIELD_BY_CODE: Record<string, string> = {
  no_seeds: "seedText",
  invalid_seed_file: "seedText",
  invalid_schedule: "schedule",
  invalid_timezone: "scheduleTimezone",
  invalid_lang: "config.lang",
  invalid_link_selector: "config.selectLinks",
};

// The server's messages name fields as a script knows them.
const REWORDINGS: [RegExp, string][] = [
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
export function explainRefusal(error: unknown): { path?: string; text: string } {
  const [[path, text] = []] = Object.entries(fieldErrors(error));
  if (text) return { path, text };
  const message = errorMessage(error);
  return {
    path:
      FIELD_BY_CODE[error instanceof ApiError ? error.code : ""] ??
      message.match(/^config\.(include|exclude|allowActions)/)?.[0],
    text: REWORDINGS.reduce((it, [from, to]) => it.replace(from, to), message),
  };
}
