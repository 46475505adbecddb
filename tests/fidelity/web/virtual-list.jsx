import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import { createRoot } from "react-dom/client";

function Register({ entries }) {
  const box = useRef();
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => box.current,
    estimateSize: () => 60,
  });
  return (
    <div id="rows" ref={box} style={{ height: 360, overflow: "auto" }}>
      <div style={{ height: list.getTotalSize(), position: "relative" }}>
        {list.getVirtualItems().map(({ key, index, start }) => (
          <a key={key} href={`/articles/entry-${entries[index].id}`} style={{ position: "absolute", top: start }}>
            {entries[index].name}
          </a>
        ))}
      </div>
    </div>
  );
}

fetch("/api/register")
  .then((it) => it.json())
  .then((it) => createRoot(document.querySelector("#app")).render(<Register entries={it} />));
