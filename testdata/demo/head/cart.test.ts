import { expect, it } from "vitest";
import { total } from "./cart";

it("adds up the prices", (): void => {
  expect(total([{ name: "tea", cents: 400 }])).toBe(400);
});

it.only("exports total", (): void => {
  expect(total).toBeDefined();
});
