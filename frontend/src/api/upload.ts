/** Uploads a file to the API and reports its progress. */

import { ApiError } from "./errors";
import { getToken } from "./token";

type Options = { onProgress?: (share: number) => void; signal?: AbortSignal };

/** What a browser or a proxy reports when a request is broken off. */
const BROKEN_OFF = [0, 408, 499, 502, 504];
/** No common proxy gives up sooner. */
const SHORTEST_TIMEOUT_SECONDS = 25;

/** Explains an upload that a proxy seems to have timed out, where "try again" would mislead. */
function proxyTimeoutError(status: number, seconds: number) {
  if (!BROKEN_OFF.includes(status) || seconds < SHORTEST_TIMEOUT_SECONDS) return null;
  return {
    message:
      `The upload was cut off after ${seconds} seconds. If that happens again at the same time, ` +
      "ask the operator to raise the time limit of the proxy in front of Crawlyard.",
  };
}

/** PUTs a file as the body. It is not `fetch`, because that tells nothing of progress. */
export function upload<T>(path: string, file: Blob, { onProgress, signal }: Options = {}) {
  return new Promise<T>((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("PUT", path);
    call.responseType = "json";
    call.setRequestHeader("Authorization", `Bearer ${getToken()}`);
    const started = performance.now();
    const fail = () => {
      const seconds = Math.round((performance.now() - started) / 1000);
      reject(new ApiError(call.status, call.response ?? proxyTimeoutError(call.status, seconds)));
    };
    call.upload.onprogress = ({ loaded, total }) => onProgress?.(total ? loaded / total : 0);
    call.onload = () => (call.status < 300 ? resolve(call.response) : fail());
    call.onerror = fail;
    call.onabort = () => reject(new ApiError(0, { message: "The upload was cancelled." }));
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
