import type { ReactNode } from "react";
import { Scroller } from "./output.tsx";

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  isNumber?: boolean;
  /** It holds buttons, so only screen readers need its title. */
  isAction?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string;
  empty: string;
}

export function Table<Row>({ label, columns, rows, keyOf, empty }: Props<Row>): ReactNode {
  if (rows.length === 0) return <p className="card empty">{empty}</p>;
  return (
    <Scroller label={label} className="card table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, isNumber, isAction }) => (
              <th key={title} scope="col" className={isNumber ? "number" : undefined}>
                {isAction ? <span className="visually-hidden">{title}</span> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, cell, isNumber, isAction }) => (
                <td key={title} data-title={title} className={isNumber || isAction ? "number" : undefined}>
                  {cell(row) ?? <span className="muted blank">—</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
