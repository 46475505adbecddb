import { useNavigate } from "react-router";

export default function Stations() {
  const navigate = useNavigate();
  const rows = ["Arran", "Barra", "Coll", "Eigg", "Islay", "Jura"].map((it) => (
    <tr key={it} style={{ cursor: "pointer" }} onClick={() => navigate(it.toLowerCase())}>
      <td>{it}</td>
      <td>Working</td>
    </tr>
  ));
  return <table><tbody>{rows}</tbody></table>;
}
