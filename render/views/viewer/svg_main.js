// Brings an SVG to life: the viewer fills the window in place of the still picture.

import { loadProfile } from './payload.js';
import { Viewer } from './viewer.js';

/** @param {SVGSVGElement} svg */
async function startViewer(svg) {
    const profile = await loadProfile(document.getElementById('flamepipe-profile')?.textContent ?? '');
    const viewer = new Viewer(profile);
    const holder = document.createElementNS(svg.namespaceURI, 'foreignObject');
    holder.setAttribute('width', '100%');
    holder.setAttribute('height', '100%');
    holder.append(viewer.element);
    document.getElementById('still')?.setAttribute('display', 'none');
    svg.append(holder);
    // An <object> without a size of its own takes the picture's, so there the picture must keep it.
    if (window === parent) {
        svg.setAttribute('width', '100%');
        svg.setAttribute('height', '100%');
    } else {
        svg.style.cssText = 'min-width:100vw;max-width:100vw;min-height:100vh;max-height:100vh';
    }
    svg.removeAttribute('viewBox');
    document.title = profile.settings.title;
    viewer.start();
}

// Pasted into another page, or in a browser too old to unpack the profile, it stays a picture with tooltips.
if (document.documentElement instanceof SVGSVGElement && 'DecompressionStream' in window) {
    startViewer(document.documentElement);
}
