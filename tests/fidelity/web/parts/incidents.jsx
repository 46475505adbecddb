import { Link, useLoaderData } from "@tanstack/react-router";

export default function Incidents() {
  const incidents = useLoaderData({ from: "/incidents" });
  return <ul>{incidents.map(({ id, title }) => <li key={id}><Link to="/incidents/$id" params={{ id }}>{title}</Link></li>)}</ul>;
}
