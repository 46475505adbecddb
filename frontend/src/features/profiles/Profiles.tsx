import { Page } from "@/ui/Page";

export default function Profiles() {
  return <Page title="Profiles">{null}</Page>;
}
