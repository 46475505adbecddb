import { About } from "./about.jsx";

export const Component = () => <About topic="tour" />;
