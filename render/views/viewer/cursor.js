// Reads the numbers and texts of a payload.

export class Cursor {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    number() {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    signed() {
        const isNegative = this.bytes[this.at] & 1;
        return isNegative ? -(this.number() + 1) / 2 : this.number() / 2;
    }

    text() {
        const size = this.number();
        this.at += size;
        return this.bytes.subarray(this.at - size, this.at);
    }
}
