import { Page } from "@/ui/Page";

export default function Review() {
  return <Page title="Review">{null}</Page>;
}
