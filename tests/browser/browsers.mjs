// Starts a headless browser that can reach no host: it has no proxy, and resolves no name.

import puppeteer from 'puppeteer-core';

const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name)));

export const BROWSERS = {
    chromium: {
        browser: 'chrome',
        executablePath: process.env.CHROMIUM,
        pipe: true,
        args: [
            '--no-sandbox',
            '--disable-gpu',
            '--disable-quic',
            '--disable-component-update',
            '--no-proxy-server',
            '--host-resolver-rules=MAP * ~NOTFOUND',
        ],
    },
    firefox: {
        browser: 'firefox',
        executablePath: process.env.FIREFOX,
        extraPrefsFirefox: {
            'network.dns.disabled': true,
            'network.trr.mode': 5,
            'network.proxy.type': 0,
            'network.connectivity-service.enabled': false,
            'network.captive-portal-service.enabled': false,
            'dom.ipc.processPrelaunch.enabled': false,
            // As in headless Chromium, scroll bars take no room.
            'ui.useOverlayScrollbars': 1,
            // The tests change the view faster than a person may.
            'dom.navigation.navigationRateLimit.count': 0,
        },
    },
};

export function launch(name) {
    return puppeteer.launch({ ...BROWSERS[name], env, headless: true, timeout: 120000 });
}
