import { Link, Outlet } from "react-router";

export const Component = () => (
  <>
    <Link to="team">For teams</Link>
    <Outlet />
  </>
);
