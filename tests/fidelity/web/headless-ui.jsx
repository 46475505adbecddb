import * as UI from "@headlessui/react";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function Text({ topic }) {
  const [text, setText] = useState("Loading");
  useEffect(() => {
    fetch(`/api/text/${topic}`).then((it) => it.json()).then((it) => setText(it.text));
  }, [topic]);
  return <p>{text}</p>;
}

function Fees() {
  const [level, setLevel] = useState("Undergraduate");
  return (
    <>
      <UI.Listbox value={level} onChange={setLevel}>
        <UI.ListboxButton>{level}</UI.ListboxButton>
        <UI.ListboxOptions anchor="bottom" style={{ background: "white" }}>
          {["Undergraduate", "Masters", "Doctorate"].map((it) => (
            <UI.ListboxOption key={it} value={it}>{it}</UI.ListboxOption>
          ))}
        </UI.ListboxOptions>
      </UI.Listbox>
      <Text topic={`fees-${level.toLowerCase()}`} />
    </>
  );
}

createRoot(document.querySelector("#app")).render(
  <UI.TabGroup>
    <UI.TabList>{["Overview", "Fees", "Modules"].map((it) => <UI.Tab key={it}>{it}</UI.Tab>)}</UI.TabList>
    <UI.TabPanels>
      <UI.TabPanel><Text topic="overview" /></UI.TabPanel>
      <UI.TabPanel><Fees /></UI.TabPanel>
      <UI.TabPanel>
        {["Algebra", "Geometry", "Logic"].map((it) => (
          <UI.Disclosure as="div" key={it}>
            <UI.DisclosureButton>{it}</UI.DisclosureButton>
            <UI.DisclosurePanel><Text topic={it.toLowerCase()} /></UI.DisclosurePanel>
          </UI.Disclosure>
        ))}
      </UI.TabPanel>
    </UI.TabPanels>
  </UI.TabGroup>,
);
