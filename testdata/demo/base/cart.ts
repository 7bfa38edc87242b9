export interface Item {
  name: string;
  cents: number;
}

export function total(items: Item[]): number {
  let sum = 0;
  for (let i = 0; i < items.length; i++) {
    sum += items[i].cents;
  }
  return sum;
}
