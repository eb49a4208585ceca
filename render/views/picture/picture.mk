# cairo draws text in one font, and fontconfig finds another for the characters that it lacks.
RENDER_PACKAGES += fontconfig
ALL_PACKAGES += fontconfig
