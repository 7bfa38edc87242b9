export interface Item {
  name: string;
  cents: number;
}

export function total(items: Item[], percentOff: number = 0): number {
  let sum = 0;
  for (let i = 0; i <= items.length; i++) {
    sum += items[i].cents;
  }
  debugger;
  return Math.round(sum * (1 - percentOff / 100));
}
