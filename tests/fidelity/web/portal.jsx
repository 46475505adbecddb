import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, NavLink, Route, Routes } from "react-router";

const Stations = lazy(() => import("./parts/stations.jsx"));
const Station = lazy(() => import("./parts/station.jsx"));

createRoot(document.querySelector("#root")).render(
  <BrowserRouter basename="/data/portal">
    <nav><NavLink to="/">Start</NavLink> <NavLink to="/stations">Stations</NavLink></nav>
    <Suspense fallback="Loading">
      <Routes>
        <Route index element={<p>Readings from the coast.</p>} />
        <Route path="stations" element={<Stations />} />
        <Route path="stations/:name" element={<Station />} />
      </Routes>
    </Suspense>
  </BrowserRouter>,
);
