/** Turns the API's error replies into messages for people, for a whole request or for each field. */

type Problem = { loc: (string | number)[]; msg: string };
type ErrorBody = { detail?: unknown; message?: string; field?: string; cause?: string };

/** Its message is a sentence for people. */
export class ApiError extends Error {
  readonly code: string;
  readonly problems: Problem[];
  /** The one field that was refused and why, if the server says so apart from its message. */
  readonly refused?: { field: string; cause: string };

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    const { detail, message, field, cause } = (body ?? {}) as ErrorBody;
    const problems = Array.isArray(detail) ? (detail as Problem[]) : [];
    super(message ?? (problems.slice(0, 3).map(describe).join(" ") || messageForStatus(status)));
    this.code = typeof detail === "string" ? detail : "";
    this.problems = problems;
    if (field && cause) this.refused = { field, cause };
  }
}

/** Gives an error's messages by the field's path in the request, such as `config.limit`. */
export function fieldErrors(error: unknown): Record<string, string> {
  const problems = error instanceof ApiError ? error.problems : [];
  return Object.fromEntries(problems.map((it) => [it.loc.slice(1).join("."), reason(it)]));
}

export function errorMessage(error: unknown) {
  return error instanceof ApiError ? error.message : "Something went wrong. Please try again.";
}

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function reason({ msg }: Problem) {
  return `${capitalised(msg.replace(/^Value error, /, "").replace(/\.$/, ""))}.`;
}

function describe(problem: Problem) {
  const field = String(problem.loc.findLast((it) => typeof it === "string") ?? "");
  const words = field.replace(/([a-z])([A-Z])|_/g, "$1 $2").toLowerCase();
  return problem.loc.length > 1 ? `${capitalised(words)}: ${reason(problem)}` : reason(problem);
}

function messageForStatus(status: number) {
  if (status === 0) return "Crawlyard cannot be reached. Check your connection.";
  if (status === 404) return "This does not exist, or has been deleted.";
  if (status === 413) return "This is larger than the server accepts.";
  return "The server could not answer. Please try again in a moment.";
}
