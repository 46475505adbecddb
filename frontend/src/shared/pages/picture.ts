/** Loads images from routes that need a login. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { request } from "@/api/client";
import { ApiError } from "@/api/errors";

async function fetchPicture(path: string, signal: AbortSignal) {
  try {
    return await (await request(new Request(path, { signal }))).blob();
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

/** Fetches an image with the token, which `<img>` cannot send. A null path fetches nothing. */
export function usePicture(path: string | null) {
  const { data, error, refetch } = useQuery({
    queryKey: ["picture", path],
    queryFn: ({ signal }) => fetchPicture(path ?? "", signal),
    enabled: !!path,
    // Or every change on the screen would fetch every picture again.
    staleTime: "static",
    gcTime: 30_000,
  });
  const [made, setMade] = useState<{ of: Blob; url: string }>();
  useEffect(() => {
    if (!data) return;
    const url = URL.createObjectURL(data);
    setMade({ of: data, url });
    return () => URL.revokeObjectURL(url);
  }, [data]);
  const url = data && made?.of === data ? made.url : undefined;
  return { url, isMissing: !path || data === null, error, refetch };
}
