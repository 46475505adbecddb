import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Link, Route, useLocation } from "wouter";

function useJson(url) {
  const [value, setValue] = useState();
  useEffect(() => void fetch(url).then((it) => it.json()).then(setValue), [url]);
  return value;
}

function Recipes() {
  const [, navigate] = useLocation();
  return useJson("/api/recipes")?.map((it) => (
    <div key={it} className="card" style={{ cursor: "pointer" }} onClick={() => navigate(`/recipes/${it}`)}>
      <h3>{it}</h3>
    </div>
  ));
}

function Recipe({ params: { name } }) {
  return <><p>{useJson(`/api/text/${name}`)?.text}</p><Link href="/">All recipes</Link></>;
}

createRoot(document.querySelector("#app")).render(
  <><Route path="/" component={Recipes} /><Route path="/recipes/:name" component={Recipe} /></>,
);
