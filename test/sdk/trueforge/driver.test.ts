import { driverCases } from './driver-cases.js';
import { standIn } from './stand-in.js';

driverCases(standIn);
