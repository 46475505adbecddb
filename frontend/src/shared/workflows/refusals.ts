/** Rewords the server's refusal of a workflow for the person at the form. */

import { ApiError, errorMessage, fieldErrors } from "@/api/errors";

import type { Draft } from "./draft";

type Refusal = { path?: string; text: string };

// The server's messages name fields as a script knows them, so the form has words of its own.
const BY_CODE: Record<string, Partial<Refusal>> = {
  no_seeds: { path: "seedText", text: "Enter a web address, such as example.org." },
  invalid_seed_file: { path: "seedText" },
  invalid_timezone: {
    path: "scheduleTimezone",
    text: "The time zone must be a name such as Europe/Copenhagen.",
  },
  crawler_not_found: { path: "crawlerChannel", text: "This crawler version is no longer offered." },
  proxy_not_found: { path: "proxyId", text: "This proxy is no longer offered." },
  invalid_lang: { path: "config.lang", text: "Use a language code such as da or pt-BR." },
  invalid_click_selector: {
    path: "config.clickSelector",
    text: "What to click must be a CSS selector, such as button.more.",
  },
  invalid_custom_behavior: {
    path: "config.customBehaviors",
    text: "Each behaviour must be an address that starts with https://, http:// or git+https://, and has no password.",
  },
  fail_on_content_check_requires_profile: {
    path: "config.failOnContentCheck",
    text: "A content check can fail the crawl only if the workflow has a login profile.",
  },
  invalid_link_selector: {
    path: "config.selectLinks",
    text: "Each must be a CSS selector, -> and an attribute.",
  },
};

// By the last part of a field's path. Patterns also belong to seeds, which have no field here.
const SUBJECTS: Record<string, string> = {
  include: "A pattern to include",
  exclude: "A pattern to exclude",
  allowActions: "A pattern to allow",
  allowTraps: "A trap to follow",
  schedule: "The schedule",
};
const IN_FORM = new Set([
  "config.include",
  "config.exclude",
  "config.allowActions",
  "config.allowTraps",
  "schedule",
]);

class Mistyped extends Error {
  constructor(readonly fields: Draft["mistyped"]) {
    super();
  }
}

/** Stops a draft in which a number could not be read, since it would be sent as an empty field. */
export function refuseMistyped({ mistyped }: Draft) {
  if (Object.keys(mistyped).length) throw new Mistyped(mistyped);
}

/** Why settings were refused, and the form's field that it is about, if that is known. */
export function explainRefusal(error: unknown): Refusal {
  if (error instanceof Mistyped) {
    const texts = Object.values(error.fields).map((it) => `${it.label}: ${it.problem}`);
    return { text: texts.join(" ") };
  }
  const [[path, text] = []] = Object.entries(fieldErrors(error));
  if (text) return { path, text };
  const { code = "", refused } = error instanceof ApiError ? error : {};
  const subject = SUBJECTS[refused?.field.split(".").at(-1) ?? ""];
  if (refused && subject) {
    return {
      path: IN_FORM.has(refused.field) ? refused.field : undefined,
      text: `${subject} is not valid: ${refused.cause}`,
    };
  }
  return { text: errorMessage(error).replaceAll("`", ""), ...BY_CODE[code] };
}
