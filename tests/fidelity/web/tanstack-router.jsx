import {
  createRootRoute, createRoute, createRouter, lazyRouteComponent, Link, Outlet, RouterProvider,
} from "@tanstack/react-router";
import { createRoot } from "react-dom/client";

const get = async (url) => (await fetch(url)).json();
const root = createRootRoute({
  component: () => <><nav><Link to="/">Status</Link> <Link to="/incidents">Past incidents</Link></nav><Outlet /></>,
});
const route = (options) => createRoute({ getParentRoute: () => root, ...options });
const routeTree = root.addChildren([
  route({ path: "/", component: () => <p>Everything is working.</p> }),
  route({
    path: "/incidents",
    loader: () => get("/api/incidents"),
    component: lazyRouteComponent(() => import("./parts/incidents.jsx")),
  }),
  route({
    path: "/incidents/$id",
    loader: ({ params }) => get(`/api/text/${params.id}`),
    component: lazyRouteComponent(() => import("./parts/incident.jsx")),
  }),
]);

createRoot(document.querySelector("#root")).render(<RouterProvider router={createRouter({ routeTree })} />);
