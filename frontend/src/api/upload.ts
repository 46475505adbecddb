import { ApiError } from "./errors";
import { getToken } from "./token";

type Options = { onProgress?: (share: number) => void; signal?: AbortSignal };

/** PUTs a file as the body. It is not `fetch`, because that tells nothing of progress. */
export function upload<T>(path: string, file: Blob, { onProgress, signal }: Options = {}) {
  return new Promise<T>((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("PUT", path);
    call.responseType = "json";
    call.setRequestHeader("Authorization", `Bearer ${getToken()}`);
    call.upload.onprogress = ({ loaded, total }) => onProgress?.(total ? loaded / total : 0);
    call.onload = () =>
      call.status < 300 ? resolve(call.response) : reject(new ApiError(call.status, call.response));
    call.onerror = () => reject(new ApiError(0, null));
    call.onabort = () => reject(new ApiError(0, { message: "The upload was cancelled." }));
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
