/** Connects to a profile browser on the server. */

import { useCallback, useEffect, useRef, useState } from "react";
import { api } from "@/api/client";
import { ApiError } from "@/api/errors";
import { useOrg } from "@/session/context";

export type Frame = { data: string; width: number; height: number; url: string };
export type Send = (message: { type: string } & Record<string, unknown>) => void;

/** The pictures from a browser on the server, and the way to send it input. */
export function useRemoteBrowser(browserId: string) {
  const [frame, setFrame] = useState<Frame>();
  const [isLive, setLive] = useState(false);
  const socket = useRef<WebSocket>(null);
  // Polled until there are pictures: it says when the browser is up, and when it has gone.
  const { data, error } = api.useQuery(
    "get",
    "/api/orgs/{oid}/profiles/browser/{browser_id}",
    { params: { path: { oid: useOrg().oid, browser_id: browserId } } },
    { gcTime: 0, refetchInterval: ({ state }) => !isLive && !isGone(state.error) && 700 },
  );
  const isClosed = isGone(error);
  const path = isClosed ? undefined : data?.url;

  useEffect(() => {
    if (!path) return;
    let retry: number | undefined;
    const connect = () => {
      const opened = new WebSocket(location.origin.replace(/^http/, "ws") + path);
      socket.current = opened;
      opened.onmessage = (event) => {
        const message = JSON.parse(event.data);
        if (message.type !== "frame") return;
        setFrame(message);
        setLive(true);
      };
      opened.onclose = () => {
        if (socket.current !== opened) return;
        setLive(false);
        retry = window.setTimeout(connect, 1000);
      };
    };
    connect();
    return () => {
      const last = socket.current;
      socket.current = null;
      last?.close();
      clearTimeout(retry);
      setLive(false);
    };
  }, [path]);

  const send: Send = useCallback((message) => {
    if (socket.current?.readyState === WebSocket.OPEN) socket.current.send(JSON.stringify(message));
  }, []);
  return { frame, isLive, isClosed, error, send };
}

const isGone = (error: unknown) => error instanceof ApiError && error.status === 404;
