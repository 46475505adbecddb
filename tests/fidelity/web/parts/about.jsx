import { useEffect, useState } from "react";

export function About({ topic }) {
  const [text, setText] = useState("Loading");
  useEffect(() => {
    fetch(`/api/text/${topic}`).then((it) => it.json()).then((it) => setText(it.text));
  }, [topic]);
  return <p>{text}</p>;
}
