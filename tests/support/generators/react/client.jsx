import "bootstrap/dist/css/bootstrap.min.css";
import { hydrateRoot } from "react-dom/client";
import { Shop } from "./shop.jsx";

hydrateRoot(document, <Shop {...document.documentElement.dataset} />);
