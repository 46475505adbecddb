import { Page } from "@/ui/Page";

export default function Collection() {
  return <Page title="Collection">{null}</Page>;
}
