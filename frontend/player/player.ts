/** The page on a replay origin. It knows no login: `?source=` is a signed link to one archive. */
import { openArchive } from "./archive";
import type { FromPlayer, Place, ToPlayer } from "./messages";

const frame = document.querySelector("iframe") as HTMLIFrameElement;
const status = document.getElementById("status") as HTMLElement;
const REPLAYED = /\/w\/[^/]+\/(?::[^/]+\/)?(\d*)(?:[a-z]{2}_)?\/(.+)$/s;

// The parent has given the signed link, so it may know what that leads to.
const tell = (message: FromPlayer) => parent.postMessage(message, "*");

function say(text: string | null) {
  status.textContent = text;
  [status.hidden, frame.hidden] = [!text, !!text];
}

function onLoad() {
  const inside =
    frame.contentDocument && (frame.contentWindow as Window & { errorReason?: string });
  const [, ts = "", url] = inside?.location.href.match(REPLAYED) ?? [];
  if (!inside) return say("This leads out of the archive.");
  if (!url) return;
  // The service worker's own error page sets this.
  const isArchived = !(inside.errorReason && "requestURL" in inside);
  say(isArchived ? null : `This page is not archived.\n${url}`);
  document.title = (isArchived && inside.document.title) || url;
  tell({ type: "shown", url, ts, isArchived });
}

async function start() {
  const source = new URL(new URLSearchParams(location.search).get("source") ?? "", location.href);
  if (source.origin !== location.origin || !source.pathname.startsWith("/data/")) {
    return say("This link names no archive.");
  }
  if (!navigator.serviceWorker) {
    return say("Replay needs HTTPS, and a browser that lets this site use service workers.");
  }
  const archive = await openArchive(source.href);
  const open = ({ url, ts }: Place) =>
    frame.contentWindow?.location.replace(`${archive}${ts.replace(/\D/g, "")}mp_/${url}`);
  frame.addEventListener("load", onLoad);
  addEventListener("message", ({ source, data }: MessageEvent<ToPlayer>) => {
    if (source === parent && data?.type === "open") open(data);
  });
  const { url, ts = "" } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (url) open({ url, ts });
  tell({ type: "ready" });
}

start().catch((error) => {
  console.error(error);
  say("The archive could not be opened. Reload the page to try again.");
});
