import { useLoaderData } from "@tanstack/react-router";

export default function Incident() {
  return <p>{useLoaderData({ from: "/incidents/$id" }).text}</p>;
}
