import React, { useState } from "react";
import { printable } from "../incidents/words";

const [FIRST, MORE] = [10, 200];

/** Its first rows, and more on request. In a narrow panel each row is a card, whose cells name their columns. */
export function Table({ name, head, rows }: { name: string; head: string[]; rows: React.ReactNode[][] }) {
  const [most, setMost] = useState(rows.length > FIRST + 2 ? FIRST : MORE);
  if (!rows.length) return null;
  return (
    <div>
      <table aria-label={name}>
        <thead>
          <tr>
            {head.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, most).map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column} data-column={head[column]}>
                  {typeof cell === "string" ? printable(cell) : cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > most && (
        <button className="quiet more" onClick={() => setMost(most + MORE)}>
          Show {Math.min(rows.length - most, MORE)} more
        </button>
      )}
    </div>
  );
}
