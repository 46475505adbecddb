/** @jsxImportSource preact */
import { hydrate } from "preact";
import { useState } from "preact/hooks";

function Product() {
  const [colour, setColour] = useState("navy");
  const [guide, setGuide] = useState();
  const openGuide = async () => setGuide((await (await fetch("/api/text/sizes")).json()).text);
  return (
    <>
      <img src={`/pictures/coat-${colour}_600x400.jpg`} alt="The coat" />
      <p>Colour: {colour}</p>
      <fieldset>
        {["navy", "olive", "maroon"].map((it) => (
          <label>
            <input type="radio" name="colour" checked={it === colour} onChange={() => setColour(it)} />
            {it}
          </label>
        ))}
      </fieldset>
      <button onClick={openGuide}>Size guide</button>
      {guide && <dialog open>{guide} <button onClick={() => setGuide()}>Close</button></dialog>}
    </>
  );
}

hydrate(<Product />, document.querySelector("#product"));
