import { Page } from "@/ui/Page";

export default function Collections() {
  return <Page title="Collections">{null}</Page>;
}
