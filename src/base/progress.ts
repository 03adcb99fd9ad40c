/** How far a long job has come. */
export interface ProgressEvent {
  task: string;
  unit: string;
  done: number;
  total?: number;
  detail?: string;
}

export type OnProgress = (event: ProgressEvent) => void;
