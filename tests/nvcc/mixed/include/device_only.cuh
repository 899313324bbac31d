#pragma once

constexpr int offset = 0;
