/** Calls the API with the login's token, as typed functions and as React Query hooks. */

import createClient from "openapi-fetch";
import createHooks from "openapi-react-query";
import { fetchOnce } from "./doubleClicks";
import { ApiError } from "./errors";
import type { components, paths } from "./schema";
import { forgetLogin, getToken } from "./token";

export type Schemas = components["schemas"];

/** Sends the token, and throws an ApiError for anything but success. */
export async function request(input: Request) {
  const token = getToken();
  if (token) input.headers.set("Authorization", `Bearer ${token}`);
  const reply = await fetchOnce(input).catch((error) => {
    throw input.signal.aborted ? error : new ApiError(0, null);
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && token) forgetLogin(location.pathname + location.search);
  throw new ApiError(reply.status, await reply.json().catch(() => null));
}

export const client = createClient<paths>({ fetch: request });
export const api = createHooks(client);

/** The body of a call through `client`, which has one unless it threw. */
export async function replyBody<T>(call: Promise<{ data?: T }>) {
  return (await call).data as T;
}
