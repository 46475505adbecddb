import { createRoot } from "react-dom/client";
import { createBrowserRouter, Link, RouterProvider, useNavigate } from "react-router";

function Home() {
  const navigate = useNavigate();
  return (
    <>
      <p><Link to="/plans">Plans</Link></p>
      <button onClick={() => navigate("/tour")}>Take the tour</button>
    </>
  );
}

const router = createBrowserRouter([
  { path: "/", Component: Home },
  { path: "/tour", lazy: () => import("./parts/tour.jsx") },
  {
    path: "/plans",
    lazy: () => import("./parts/plans.jsx"),
    children: [{ path: "team", lazy: () => import("./parts/team.jsx") }],
  },
]);
createRoot(document.querySelector("#app")).render(<RouterProvider router={router} />);
