/** Apart from the client, so that the SDK can name it without loading got. */
export const DEFAULT_CONTROL_PLANE_URL = 'https://api.intutic.ai';
