/**
 * Moves the UI to the player's site, for browsers that would not run the player otherwise.
 *
 * A browser that blocks third-party storage runs the player only in a page of the same site, and
 * `localhost` and `127.0.0.1` share a site with no other name. There the UI moves to a name that
 * has the archives below it, and takes the reader's login along.
 */
import { request } from "@/api/client";
import { getToken, setToken } from "@/api/token";

const HOST = "crawlyard.localhost";
const TICKET_PREFIX = "#handover=";

const isPlainLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

export const canMoveToPlayerSite = (playerUrl: string) =>
  isPlainLoopback(location.hostname) &&
  /^[\da-f-]{36}\.localhost$/.test(new URL(playerUrl).hostname);

export async function moveToPlayerSite() {
  const there = Object.assign(new URL(location.href), { hostname: HOST, hash: "" });
  // An address stays in the browser's history, so it gets a short-lived ticket, not the token.
  if (getToken()) there.hash = TICKET_PREFIX + (await post("/api/auth/handover")).ticket;
  const policy = { name: "referrer", content: "origin" };
  document.head.append(Object.assign(document.createElement("meta"), policy));
  location.replace(there);
}

export async function takeOverLogin() {
  if (location.hostname !== HOST || !location.hash.startsWith(TICKET_PREFIX)) return;
  const ticket = location.hash.slice(TICKET_PREFIX.length);
  history.replaceState(history.state, "", location.pathname + location.search);
  // Or any site could log the reader in to an account of its own choosing.
  const from = new URL(document.referrer);
  if (!isPlainLoopback(from.hostname) || from.port !== location.port) return;
  setToken((await post("/api/auth/handover/redeem", { ticket })).token);
}

/** Calls a route that only the UI uses, and that the generated client therefore lacks. */
async function post(path: string, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const call = new Request(path, { method: "POST", headers, body: JSON.stringify(body) });
  return (await request(call)).json();
}
