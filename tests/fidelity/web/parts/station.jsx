import { useEffect, useState } from "react";
import { useParams, useSearchParams } from "react-router";

export default function Station() {
  const { name } = useParams();
  const [search, setSearch] = useSearchParams();
  const view = search.get("view") ?? "wind";
  const [text, setText] = useState("");
  useEffect(() => {
    fetch(`/api/text/${name}-${view}`).then((it) => it.json()).then((it) => setText(it.text));
  }, [name, view]);
  return (
    <>
      {["Wind", "Tides"].map((it) => <button key={it} onClick={() => setSearch({ view: it.toLowerCase() })}>{it}</button>)}
      <p>{text}</p>
    </>
  );
}
