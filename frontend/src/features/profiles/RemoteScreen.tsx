/** Shows the remote browser's picture, and sends it mouse and keyboard input. */

import { Box } from "@mantine/core";
import { type KeyboardEvent, type MouseEvent, useEffect, useRef } from "react";
import classes from "./RemoteScreen.module.css";
import type { Frame, Send } from "./remoteBrowser";

type Props = { frame: Frame; send: Send; onLeave: () => void };
type Held = Pick<MouseEvent, "altKey" | "ctrlKey" | "metaKey" | "shiftKey">;

const MOVE_EVERY_MS = 40;
const modifiers = (it: Held) => +it.altKey + 2 * +it.ctrlKey + 4 * +it.metaKey + 8 * +it.shiftKey;

function pointOn(box: Element, width: number, at: { clientX: number; clientY: number }) {
  const { left, top, width: shown } = box.getBoundingClientRect();
  return { x: ((at.clientX - left) * width) / shown, y: ((at.clientY - top) * width) / shown };
}

/**
 * Shows the remote page under an unseen text box, because only a text box gets pastes, accents and
 * a phone's keys.
 */
export function RemoteScreen({ frame: { data, width, height }, send, onLeave }: Props) {
  const input = useRef<HTMLTextAreaElement>(null);
  const lastMove = useRef(0);
  const lastTouch = useRef(0);

  // React's own wheel listener is passive, and so cannot keep this page from scrolling too.
  useEffect(() => {
    const box = input.current;
    if (!box) return;
    const onWheel = (event: WheelEvent) => {
      event.preventDefault();
      const { deltaX, deltaY } = event;
      send({ type: "mouseWheel", ...pointOn(box, width, event), deltaX, deltaY });
    };
    box.addEventListener("wheel", onWheel, { passive: false });
    return () => box.removeEventListener("wheel", onWheel);
  }, [send, width]);

  const mouse = (type: string, event: MouseEvent, pressed: boolean) =>
    send({
      type,
      ...pointOn(event.currentTarget, width, event),
      button: pressed ? "left" : "none",
      clickCount: Math.min(3, event.detail),
      modifiers: modifiers(event),
    });

  const key = (type: string) => (event: KeyboardEvent) => {
    const { key, code, keyCode } = event;
    // Tab belongs to the remote page, so the keyboard needs another way out.
    if (key === "Escape") return onLeave();
    const isPaste = (event.ctrlKey || event.metaKey) && key.toLowerCase() === "v";
    const makesText =
      event.nativeEvent.isComposing ||
      event.getModifierState("AltGraph") ||
      /^(Dead|Process|Unidentified)$/.test(key);
    if (isPaste || makesText) return;
    event.preventDefault();
    send({ type, key, code, keyCode, modifiers: modifiers(event) });
  };

  const sendText = (box: HTMLTextAreaElement) => {
    if (box.value) send({ type: "insertText", text: box.value.slice(0, 10_000) });
    box.value = "";
  };

  return (
    <Box className={classes.screen}>
      <img src={`data:image/jpeg;base64,${data}`} alt="" width={width} height={height} />
      <textarea
        ref={input}
        aria-label="Page in the browser"
        aria-describedby="screen-help"
        autoCapitalize="off"
        autoComplete="off"
        autoCorrect="off"
        spellCheck={false}
        onMouseDown={(event) => event.button === 0 && mouse("mousePressed", event, true)}
        onMouseUp={(event) => event.button === 0 && mouse("mouseReleased", event, true)}
        onMouseMove={(event) => {
          if (event.timeStamp - lastMove.current < MOVE_EVERY_MS) return;
          lastMove.current = event.timeStamp;
          mouse("mouseMoved", event, event.buttons === 1);
        }}
        onPointerDown={(event) => {
          lastTouch.current = pointOn(event.currentTarget, width, event).y;
        }}
        onPointerMove={(event) => {
          if (event.pointerType !== "touch") return;
          const point = pointOn(event.currentTarget, width, event);
          send({ type: "mouseWheel", ...point, deltaY: lastTouch.current - point.y });
          lastTouch.current = point.y;
        }}
        onKeyDown={key("keyDown")}
        onKeyUp={(event) => event.key !== "Escape" && key("keyUp")(event)}
        onInput={(event) => event.nativeEvent.isComposing || sendText(event.currentTarget)}
        onCompositionEnd={(event) => sendText(event.currentTarget)}
      />
    </Box>
  );
}
