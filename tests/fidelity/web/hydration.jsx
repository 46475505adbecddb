import { useEffect, useState } from "react";
import { hydrateRoot } from "react-dom/client";

const app = document.querySelector("#app");
const state = JSON.parse(document.querySelector("#state").textContent);

function Atlas() {
  const [text, setText] = useState(state.text);
  useEffect(() => app.classList.add("hydrated"), []);
  const go = (path) => async (event) => {
    event.preventDefault();
    const reply = await fetch(`/_data/${state.build}${path}.json`);
    history.pushState(null, "", path);
    setText(reply.ok ? (await reply.json()).text : "Something went wrong.");
  };
  return (
    <>
      <nav>
        <a href="/rivers" onClick={go("/rivers")}>Rivers</a>
        <a href="/lakes" onClick={go("/lakes")}>Lakes</a>
      </nav>
      <p>{text}</p>
    </>
  );
}

hydrateRoot(app, <Atlas />);
