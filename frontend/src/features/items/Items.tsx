import { Page } from "@/ui/Page";

export default function Items() {
  return <Page title="Items">{null}</Page>;
}
